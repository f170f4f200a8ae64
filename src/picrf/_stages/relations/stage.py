from picrf._stages.stage import Stage


class Relations(Stage):
    name = "relations"

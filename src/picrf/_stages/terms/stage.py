from picrf._stages.stage import Stage


class Terms(Stage):
    name = "terms"

from picrf._stages.stage import Stage


class Codes(Stage):
    name = "codes"

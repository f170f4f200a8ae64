from picrf._stages.stage import Stage


class Qualifiers(Stage):
    name = "qualifiers"

class Rescorer:
    pass

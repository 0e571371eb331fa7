class BuildError(Exception):
    """The code asks for something that a case can't hold. The message gives the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise BuildError(message)

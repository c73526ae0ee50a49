"""What we raise and warn of."""


class UserError(Exception):
    """A problem that the user can fix. Commands print it without a traceback."""


class TrainingWarning(UserWarning):
    """A run goes on, but is unlikely to give what the user wants."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)

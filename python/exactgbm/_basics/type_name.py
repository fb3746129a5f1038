"""Naming a wrong argument's type in an error."""


def type_name(value: object) -> str:
    """With its package, since XGBoost's classes have the same names as ours."""
    package = type(value).__module__.partition(".")[0]
    return type(value).__name__ if package == "builtins" else f"{package}.{type(value).__name__}"

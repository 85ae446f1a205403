"""Users' text, made safe to show on one line."""


def printable(text: str) -> str:
    """With line breaks, terminal escapes and the like spelt out."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)

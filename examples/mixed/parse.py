from email import message_from_string, policy
from email.utils import parseaddr


def parse(mail: str) -> dict:
    """Take the sender and the text from an e-mail."""
    message = message_from_string(mail, policy=policy.default)
    return {"sender": parseaddr(message["From"])[1], "body": message.get_body(["plain"]).get_content()}

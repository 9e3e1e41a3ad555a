"""What lifelab needs from the computer that it runs on. Nothing here knows about Life."""

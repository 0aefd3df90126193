"""Tell a robot what the people near it are doing."""

"""The `har` command: a thin module for each subcommand, and the options and output they share."""

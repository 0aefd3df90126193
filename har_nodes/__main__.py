"""`python -m har_nodes` is the `har` command."""

from har_nodes.cli.main import main

if __name__ == "__main__":
    main()

"""`python -P -m paidonce`. The `-P` keeps the current folder's packages from hiding ours."""

from paidonce.cli import main

if __name__ == "__main__":
    main(prog_name="paidonce")

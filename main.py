"""Runs Zoetrope from a checkout: python main.py --help"""

from viewer.cli import run

if __name__ == "__main__":
    run()

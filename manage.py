#!/usr/bin/env python
from llars.cli import main

if __name__ == "__main__":
    main()

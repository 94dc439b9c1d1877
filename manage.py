#!/usr/bin/env python
from plothole.cli import main

if __name__ == "__main__":
    main()

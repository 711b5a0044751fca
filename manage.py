#!/usr/bin/env python
from tradememory_site.cli import main

if __name__ == "__main__":
    main()

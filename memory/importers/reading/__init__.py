"""From bytes to rows, numbers and times, however a platform or a spreadsheet saved them."""

"""What it learned: do I have an edge, where, and is the sample big enough?"""

"""The arithmetic: plan once, then fire forward, judge by the paper rule, and go backward."""

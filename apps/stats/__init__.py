"""Arrays in, estimates out. Where a function takes `subjects`, that is each case's subject as a small integer."""

def main_charts(a, r):
    return ()

"""Following a disparity through the periods of `Dataset(time=)`."""

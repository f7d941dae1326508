"""What the waves pack needs. An ordinary event imports only `signs`."""

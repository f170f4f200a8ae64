"""`picrf serve`: the server runs the guard, and the guard lets requests through to the routes."""

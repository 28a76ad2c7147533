"""Makes the meshes, models, pictures and sounds of the example games, for the make_art.py of each."""

"""The bundled catalog's functions. They reach the runner as entry points, like anyone else's."""

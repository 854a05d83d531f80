"""The files of a results folder. Reading them runs no code from them and imports no kernel."""

"""The public classes and functions. They check arguments, document, and call the layers below."""

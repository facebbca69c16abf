"""A model file is a zip of JSON and arrays. These modules write and read it."""

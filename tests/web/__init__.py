"""Tests of the web page. They are a package so that they can share one browser."""

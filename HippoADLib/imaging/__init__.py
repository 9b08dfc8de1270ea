"""Reading, conforming, bias field, registration and resampling."""

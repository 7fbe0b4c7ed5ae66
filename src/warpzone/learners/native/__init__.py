"""Networks' layers in compiled code, which at our sizes is quicker on a CPU than torch's own."""

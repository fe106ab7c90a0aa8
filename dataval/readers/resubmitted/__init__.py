"""dataval's own output, corrected and checked again."""

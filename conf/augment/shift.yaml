# Up to 2 pixels of 28. No mirrors: a mirrored digit is no digit.
shift: 0.07

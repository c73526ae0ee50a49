kind: levenberg_marquardt

form: paper

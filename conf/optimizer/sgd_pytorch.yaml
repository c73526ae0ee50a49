form: pytorch

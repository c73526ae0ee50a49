strategy: data

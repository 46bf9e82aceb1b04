# The functions of programs.py that run eagerly and traced.
TASKS = "hmc nuts variational lbfgs ode distributions exact_gp sparse_gp convolutional recurrent".split()

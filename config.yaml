# A config.yaml in the working folder, --configfile and --config are laid over this file, in that order.
# Mappings merge and lists are replaced. Every key is described in docs/configuration.md.

seed: 0
default_studies: [quickstart, committee]

# Your own data sets. The built-in ones are in data/catalogue.yaml.
datasets: {}

# A method is a label, an estimator (an import path, or another method) and its arguments.
methods:
  elm: {estimator: elmlab.ELMRegressor}
  regularized_committee: {estimator: elmlab.ELMCommitteeRegressor, arguments: {combiner: elastic_net}}
  linear_committee: {estimator: elmlab.ELMCommitteeRegressor, arguments: {combiner: least_squares}}
  mean_committee: {estimator: elmlab.ELMCommitteeRegressor, arguments: {combiner: mean}}

studies:
  committee:
    title: Regularized committee
    paper: committee
    datasets:
      [abalone, ailerons, auto_price, bank8fm, boston, california, concrete, machine_cpu, delta_ailerons,
       delta_elevators, house_8l, kin8nm, triazines]
    methods: [elm, linear_committee, regularized_committee, mean_committee]
    method_settings: &committee_methods
      elm:
        # The papers' ELM: logistic units and minimum-norm least squares, with nothing added.
        arguments: &papers_elm {ridge: 0, fit_intercept: false, standardize: false}
        shared_members: 20  # It is the committees' first member, so it is not fitted twice.
      linear_committee: {arguments: *papers_elm}
      regularized_committee: {arguments: {<<: *papers_elm, n_members: 20, l1_ratio: 0.2, early_stop: false}}
      mean_committee: {arguments: *papers_elm}
    n_hidden:  # the paper's Table 2
      {abalone: 40, ailerons: 600, auto_price: 20, bank8fm: 400, boston: 80, california: 400, concrete: 140,
       machine_cpu: 25, delta_ailerons: 80, delta_elevators: 100, house_8l: 400, kin8nm: 400, triazines: 10}
    repetitions: 50
    scaling_scope: all  # The paper standardizes before it splits,
    error_units: scaled  # and reports errors in those units.
    category_codes: {abalone: {Sex: [M, F, I]}}  # It counts Sex as one attribute.
    width_sweep: 100  # initialisations
    l1_ratio_sweep: {method: regularized_committee, values: [0, 0.2, 0.4, 0.6, 0.8, 1]}

  quickstart:
    title: Quickstart
    datasets: [diabetes, sinc, friedman1]
    methods: [elm, linear_committee, regularized_committee, mean_committee]
    method_settings: *committee_methods
    n_hidden: {diabetes: 20, sinc: 15, friedman1: 60}
    repetitions: 50
    width_sweep: 20

# Numbers and claims as the papers print them. The analysis compares them with our result rows.

committee:
  citation: >-
    P. Escandell-Montero, J. M. Martínez-Martínez, E. Soria-Olivas, J. Guimerá-Tomás, M. Martínez-Sober and
    A. J. Serrano-López. Regularized Committee of Extreme Learning Machine for Regression Problems. ESANN 2012.
  methods: [elm, linear_committee, regularized_committee]
  # Tables 1 and 2. `rmse` follows `methods`. A star: regularized below linear at p < star_level.
  star_level: 0.001
  datasets:
    abalone: {inputs: 8, train: 2784, test: 1393, n_hidden: 40, rmse: [0.6557, 0.6532, 0.6468], star: true}
    ailerons: {inputs: 40, train: 9166, test: 4584, n_hidden: 600, rmse: [0.4524, 0.4183, 0.4179], star: true}
    auto_price: {inputs: 15, train: 106, test: 53, n_hidden: 20, rmse: [0.5567, 0.5699, 0.4947], star: true}
    bank8fm: {inputs: 8, train: 5461, test: 2731, n_hidden: 400, rmse: [0.2047, 0.1954, 0.1948], star: true}
    boston: {inputs: 13, train: 337, test: 169, n_hidden: 80, rmse: [0.4834, 0.4230, 0.4088], star: true}
    california: {inputs: 8, train: 13760, test: 6880, n_hidden: 400, rmse: [0.5072, 0.4863, 0.4855], star: true}
    concrete: {inputs: 8, train: 686, test: 344, n_hidden: 140, rmse: [0.4506, 0.3723, 0.3654], star: true}
    machine_cpu: {inputs: 6, train: 139, test: 70, n_hidden: 25, rmse: [0.3927, 0.3155, 0.2666], star: true}
    delta_ailerons: {inputs: 5, train: 4752, test: 2377, n_hidden: 80, rmse: [0.5329, 0.5269, 0.5247], star: true}
    delta_elevators: {inputs: 6, train: 6344, test: 3173, n_hidden: 100, rmse: [0.6033, 0.5998, 0.5990], star: true}
    house_8l: {inputs: 8, train: 15189, test: 7595, n_hidden: 400, rmse: [0.6159, 0.5930, 0.5920], star: true}
    kin8nm: {inputs: 8, train: 5461, test: 2731, n_hidden: 400, rmse: [0.4608, 0.3882, 0.3906], star: false}
    triazines: {inputs: 60, train: 124, test: 62, n_hidden: 10, rmse: [1.0428, 1.0460, 1.0395], star: false}
  claims:
    best_on: 12
    large_gain: {share: 0.15, datasets: [boston, concrete, machine_cpu, kin8nm]}
    members_dropped: 6.83
    best_l1_ratio: 0.2

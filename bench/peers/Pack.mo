model Pack "96 unequal cells in parallel, as in examples/pack"
  model Cell
    parameter Real capacity;
    parameter Real resistance;
    Real voltage;
    Real current;
    Real soc(start = 0.8, fixed = true);
  equation
    current = (3 + 1.2 * soc - voltage) / resistance;
    der(soc) = -current / (3600 * capacity);
  end Cell;

  constant Integer n = 96;
  Cell cell[n](capacity = {40 + mod(7 * k, 20) for k in 1:n}, resistance = {0.002 + 1e-4 * mod(3 * k, 11) for k in 1:n});
  parameter Real load = 20 * n;
  output Real voltage;
equation
  cell.voltage = fill(voltage, n);
  sum(cell.current) = load;
end Pack;

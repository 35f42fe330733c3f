//! The integrator, as a plant's own step sees it.

use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::ensure;
use crate::error::Result;
use crate::numerics::{Integration, Notes, Pace, System, TSITOURAS, Workspace, step_factor};
use crate::real::{Real, Watch, Watched};
use crate::variables::{UNDECLARED_NOMINAL, Variables, from_numbers, write_numbers};

/// An integrator with error control, which locates switches and turns implicit when it pays.
///
/// Work is rationed: as the [reserve](crate::WorkLimit) drains, a floor on the inner step rises,
/// and a step on the floor is taken as it is.
#[derive(Clone, Copy, Debug)]
pub struct Solver {
    pub(crate) pace: Pace,
    /// The plant that the driver is ready to step, until its default `step` accepts.
    pub(crate) offered_to: Option<TypeId>,
}

thread_local! {
    // A solver is `Copy` and so can't own memory. It borrows its instance's from here.
    static LENT: ManuallyDrop<RefCell<Option<Box<Workspace>>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Lets solvers use a workspace until it is dropped.
pub struct Loan<'a>(&'a mut Option<Box<Workspace>>);

impl<'a> Loan<'a> {
    #[inline]
    pub fn of(workspace: &'a mut Option<Box<Workspace>>) -> Self {
        exchange(workspace);
        Self(workspace)
    }
}

impl Drop for Loan<'_> {
    #[inline]
    fn drop(&mut self) {
        exchange(self.0);
    }
}

#[inline]
fn exchange(workspace: &mut Option<Box<Workspace>>) {
    LENT.with(|lent| std::mem::swap(&mut *lent.borrow_mut(), workspace));
}

impl Solver {
    /// How often the rates have been evaluated.
    pub fn evaluations(&self) -> u64 {
        self.pace.evaluations
    }

    /// How many inner steps missed the tolerance in order to keep to the work limit.
    pub fn forced_steps(&self) -> u64 {
        self.pace.forced_steps
    }

    /// Whether the driver steps this plant. It doesn't step a part that another plant's own step
    /// calls on.
    #[inline]
    pub(crate) fn takes_over<P: 'static>(&mut self) -> bool {
        self.offered_to.take_if(|plant| *plant == TypeId::of::<P>()).is_some()
    }

    /// Integrates `state` from `time` over `step` seconds.
    pub fn advance<T: Real, S: Variables<T>>(
        &mut self,
        state: &mut S,
        time: f64,
        step: f64,
        rates: impl Fn(&S, T) -> S,
    ) -> Result {
        self.advance_with_integrals(state, &mut (), time, step, |state, time| {
            (rates(state, time), ())
        })
    }

    /// Also adds to `integrals`, whose rates come second.
    pub fn advance_with_integrals<T: Real, S: Variables<T>, I: Variables<T>>(
        &mut self,
        state: &mut S,
        integrals: &mut I,
        time: f64,
        step: f64,
        rates: impl Fn(&S, T) -> (S, I),
    ) -> Result {
        if ![TypeId::of::<f64>(), TypeId::of::<Watched>()].contains(&TypeId::of::<T>()) {
            return self.advance_any_numbers(state, integrals, time, step, &rates);
        }
        let mut borrowed = None;
        let loan = Loan::of(&mut borrowed);
        let mut own = None;
        let workspace = match loan.0 {
            Some(workspace) => workspace,
            None => own.insert(Workspace::new(S::LEN + I::LEN, self.pace.limit)),
        };
        let mut system = Closure { rates, types: PhantomData };
        let mut integration = Integration::new(&system, &mut self.pace, workspace, time);
        write_numbers(state, integration.state());
        write_numbers(integrals, &mut integration.state()[S::LEN..]);
        while integration.elapsed() < step {
            integration.run_until(&mut system, step)?;
        }
        *state = from_numbers(integration.state());
        *integrals = from_numbers(&integration.state()[S::LEN..]);
        Ok(())
    }

    /// Plain error control for numbers that carry more than their value, such as derivatives.
    fn advance_any_numbers<T: Real, S: Variables<T>, I: Variables<T>>(
        &mut self,
        state: &mut S,
        integrals: &mut I,
        time: f64,
        span: f64,
        rates: &dyn Fn(&S, T) -> (S, I),
    ) -> Result {
        let (mut elapsed, mut step) = (0.0, 1e-3 * span);
        let mut allowance = self.pace.limit.reserve + self.pace.limit.per_second * span;
        while elapsed < span {
            allowance -= 7.0;
            ensure!(allowance > -9.0, "the state diverges after t = {time}, or is too stiff");
            step = step.min(self.pace.longest_step).min(span - elapsed);
            let mut slopes = [rates(state, T::from(time + elapsed)); 7];
            let along = |mut sum: (S, I), weights: &[f64], slopes: &[(S, I)]| {
                for (weight, slope) in weights.iter().zip(slopes) {
                    let add = |sum: T, slope: T| sum + slope * (step * weight);
                    sum = (sum.0.zip(&slope.0, &add), sum.1.zip(&slope.1, &add));
                }
                sum
            };
            let mut end = (*state, *integrals);
            for (stage, (weights, node)) in
                TSITOURAS.weights.iter().zip(TSITOURAS.nodes).enumerate()
            {
                end = along((*state, *integrals), weights, &slopes);
                slopes[stage + 1] = rates(&end.0, T::from(time + elapsed + node * step));
            }
            let other = along(end, &TSITOURAS.error, &slopes);
            let error = squared_distance(&end.0, &other.0) + squared_distance(&end.1, &other.1);
            let ratio = error / self.pace.tolerance.squared();
            if ratio <= 1.0 {
                (*state, *integrals) = end;
                elapsed = if step >= span - elapsed { span } else { elapsed + step };
            }
            self.pace.evaluations += 7;
            step *= step_factor(ratio, 5.0);
        }
        Ok(())
    }
}

fn squared_distance<T: Real, V: Variables<T>>(one: &V, other: &V) -> f64 {
    let (size, mut sum) = (one.zip(&V::nominal(), &|value, nominal| value.abs() + nominal), 0.0);
    let relative =
        one.zip(other, &|one, other| one - other).zip(&size, &|error, size| error / size);
    relative.for_each(0, &mut |_, error| sum += error.value().squared());
    sum
}

/// The rates that an own step passed in, of its state followed by its integrals.
struct Closure<F, T, S, I> {
    rates: F,
    types: PhantomData<(T, S, I)>,
}

impl<F: Fn(&S, T) -> (S, I), T: Real, S: Variables<T>, I: Variables<T>> System
    for Closure<F, T, S, I>
{
    fn len() -> usize {
        S::LEN + I::LEN
    }

    #[inline(never)]
    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], notes: &mut Notes) {
        let watch = Watch::start();
        let (of_state, of_integrals) = (self.rates)(&from_numbers(state), time.into());
        write_numbers(&of_state, rates);
        write_numbers(&of_integrals, &mut rates[S::LEN..]);
        watch.finish(notes);
    }

    fn nominal(&self, nominal: &mut [f64]) {
        write_numbers(&S::nominal_or(UNDECLARED_NOMINAL), nominal);
        write_numbers(&I::nominal_or(UNDECLARED_NOMINAL), &mut nominal[S::LEN..]);
    }
}

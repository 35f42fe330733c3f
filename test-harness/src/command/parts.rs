//! The kinds of result that the child sends to the process that the user started.

#[derive(Clone, Copy)]
pub enum Part {
    /// The path that the next `Open`, `Save` or `Plot` is for. Empty for standard output.
    Name,
    /// With 0 for the file of results, and 1 for that of trajectories.
    Open,
    /// Whole rows, for each of those files.
    Rows,
    Trajectories,
    /// All of a file.
    Save,
    /// The columns of a plot, and whether its run may have no end.
    Plot,
    /// A time, and a number for each of those columns.
    Sample,
    /// How a flight has gone so far.
    Logbook,
}

impl Part {
    pub const ALL: [Self; 8] = [
        Self::Name,
        Self::Open,
        Self::Rows,
        Self::Trajectories,
        Self::Save,
        Self::Plot,
        Self::Sample,
        Self::Logbook,
    ];
}

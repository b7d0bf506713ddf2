//! What a confined process may reach over the network.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NetworkPolicy {
    /// A loopback interface, and nothing else.
    #[default]
    Loopback,
    /// Whatever this computer can reach, its own services included.
    Open,
}

impl NetworkPolicy {
    /// From the `network` flag that settings, grants and stored processes hold.
    pub fn from_flag(network: bool) -> Self {
        if network { Self::Open } else { Self::Loopback }
    }

    /// Whether consent to this policy is also consent to `wanted`.
    pub fn covers(self, wanted: Self) -> bool {
        self == wanted || self == Self::Open
    }
}

//! The options of `provoke`. They are made from the table of conditions, so a new kind gets its option by itself.

use crate::model::Conditions;
use crate::model::conditions::Axis;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches};

pub struct ConditionArgs(pub Conditions);

fn option_for(axis: Axis) -> Arg {
    let flag = axis.flag();
    let option = Arg::new(flag.name).long(flag.name).help(flag.help).conflicts_with_all(flag.conflicts_with);
    let Some(value_name) = flag.value_name else { return option.action(ArgAction::SetTrue) };
    // Each value is read here already, so that a wrong one is refused in clap's usual words.
    let check = move |typed: &str| axis.parse(&[typed.to_owned()]).map(|_| typed.to_owned());
    let action = if flag.repeats { ArgAction::Append } else { ArgAction::Set };
    option.value_name(value_name).action(action).value_parser(check)
}

/// The values that were given for an axis, or `None` if its option was not used. A switch has no values.
fn given_values(axis: Axis, matches: &ArgMatches) -> Option<Vec<String>> {
    let flag = axis.flag();
    if flag.value_name.is_none() {
        return matches.get_flag(flag.name).then(Vec::new);
    }
    Some(matches.get_many::<String>(flag.name)?.cloned().collect())
}

impl Args for ConditionArgs {
    fn augment_args(command: Command) -> Command {
        command.args(Axis::ALL.iter().copied().map(option_for))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ConditionArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut conditions = Conditions::none();
        for &axis in Axis::ALL {
            if let Some(values) = given_values(axis, matches) {
                conditions =
                    conditions.with(axis.parse(&values).map_err(|why| Error::raw(ErrorKind::InvalidValue, why))?);
            }
        }
        Ok(Self(conditions))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

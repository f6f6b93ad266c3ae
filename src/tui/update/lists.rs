//! Changes to the lists: the selection, the marks, the filter, the order and the scope.

use crate::app::{Grouping, Order, Scan};
use crate::git::Scope;
use crate::tui::action::{Movement, Tab, next_of};
use crate::tui::event::Fallible;
use crate::tui::field::Field;
use crate::tui::state::{Loadable, Row, State};
use crate::tui::view;
use std::collections::HashSet;

impl State {
    pub(super) fn select(&mut self, position: usize) {
        let key = self.rows().get(position).map(|row| row.key());
        let list = self.list_mut();
        list.position = position;
        list.selected = key;
    }

    pub(super) fn move_selection(&mut self, movement: Movement) {
        let page = (view::viewport(self).rows / 2).max(1);
        self.select(movement.apply(self.list().position, self.rows().len(), page));
    }

    /// Follows the selected row when its list has changed. If the row has gone, its neighbour is selected.
    pub(super) fn keep_selection_on_its_row(&mut self) {
        let rows = self.rows();
        let list = self.list();
        let is_selected = |row: &Row| Some(row.key()) == list.selected;
        if rows.get(list.position).is_some_and(is_selected) {
            return;
        }
        let neighbour = list.position.min(rows.len().saturating_sub(1));
        let position = rows.iter().position(is_selected).unwrap_or(neighbour);
        self.select(position);
    }

    pub(super) fn toggle_mark(&mut self) {
        let list = self.list_mut();
        let Some(key) = list.selected.clone() else { return };
        if list.marked.contains(&key) {
            list.marked.retain(|marked| *marked != key);
        } else {
            list.marked.push(key);
        }
        self.move_selection(Movement::Down);
    }

    pub(super) fn begin_filter(&mut self) {
        self.is_typing_filter = true;
        self.list_mut().filter = Field::default();
    }

    pub(super) fn clear_filter_or_marks(&mut self) {
        if self.is_typing_filter || !self.list().filter.is_empty() {
            self.is_typing_filter = false;
            self.list_mut().filter = Field::default();
        } else {
            self.list_mut().marked.clear();
        }
    }

    pub(super) fn use_next_order(&mut self) {
        self.history_order = next_of(Order::ALL, self.history_order);
        self.sort_history();
        self.select(0);
    }

    pub(super) fn use_next_grouping(&mut self) {
        self.history_grouping = next_of(Grouping::ALL, self.history_grouping);
        self.sort_history();
    }

    pub(super) fn sort_history(&mut self) {
        if let Some(history) = self.history.get_mut() {
            history.sort(self.history_order);
            history.group(self.history_grouping);
        }
    }

    pub(super) fn change_scope(&mut self, scope: Scope) {
        self.scope = scope;
        self.scan = Loadable::Loading;
        self.rescan(Vec::new());
    }

    pub(super) fn on_scanned(&mut self, scope: &Scope, scan: Fallible<Scan>) {
        // The user has chosen another scope since this scan was asked for.
        if *scope != self.scope {
            return;
        }
        if let Ok(scan) = &scan
            && self.overlay.is_none()
        {
            self.select_new_finding(scan);
        }
        self.scan = scan.into();
    }

    /// A finding that the last scan did not have was just saved, so it is what the user came to see.
    fn select_new_finding(&mut self, scan: &Scan) {
        let Some(last_scan) = self.scan.get() else { return };
        let known: HashSet<_> = last_scan.findings().map(|finding| (&finding.file, &finding.fingerprint)).collect();
        let new_finding = scan.findings().find(|finding| !known.contains(&(&finding.file, &finding.fingerprint)));
        if let Some(finding) = new_finding {
            self.list_of_mut(Tab::Findings).selected = Some(Row::Finding(finding).key());
        }
    }
}

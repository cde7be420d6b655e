//! The marks for what the owners of a cooperative matrix have to do together.

use spirula_base::Result;

use super::instance::Instance;
use super::matrix::Matrix;
use crate::expand::Expr;
use crate::marks::{Cooperation, Mark, Rule};

impl<'e> Instance<'e> {
    pub fn demand_all_owners(&self, matrix: Matrix) {
        let message = format!(
            "only some invocations of a {} reach this operation on its matrix",
            team(matrix)
        );
        let rule = Rule::new(message, "move it out of the branch or loop in which they differ");
        self.site.mark(Mark::Whole(matrix.owners, rule), &[]);
    }

    pub fn demand_uniform(&self, matrix: Matrix, what: &str, operand: Expr) {
        let message = format!("the {what} of this matrix differs within a {}", team(matrix));
        let remedy = "compute it from values that all of them share, such as gl_WorkGroupID";
        operand.demand_uniform(matrix.owners, Rule::new(message, remedy));
    }

    /// The first operand of a load or a store.
    pub fn cooperative_pointer(&self, matrix: Matrix) -> Result<Expr<'e>> {
        let (pointer, Matrix { owners, scalar, rows, columns, usage, .. }) =
            (self.pointer(0)?, matrix);
        self.demand_all_owners(matrix);
        self.demand_uniform(matrix, "address", pointer);
        let cooperation = Cooperation { owners, scalar, shape: [rows, columns], usage };
        Ok(pointer.marked(Mark::Cooperative(cooperation), &[]))
    }
}

fn team(matrix: Matrix) -> String {
    matrix.scope.to_string().to_lowercase()
}

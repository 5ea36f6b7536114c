// SPDX-License-Identifier: MIT
// cases_test FINGERPRINT [PREFIX]: the rows of cases.tsv for that DPU, or those of some models.
#include <cstdlib>

#include "rig.hpp"

// The runner's tensors are the subgraph's, in the order of their names, with an address added.
static void check_tensors(const Tensors &shown, const std::set<const xir::Tensor *> &of_subgraph)
{
	const auto by_name = [](auto *a, auto *b) { return a->get_name() < b->get_name(); };
	Tensors sorted(of_subgraph.begin(), of_subgraph.end());

	std::sort(sorted.begin(), sorted.end(), by_name);
	EXPECT(shown.size() == sorted.size());
	for (size_t i = 0; i < shown.size(); i++) {
		EXPECT(shown[i]->get_name() == sorted[i]->get_name());
		EXPECT(shown[i]->get_shape() == sorted[i]->get_shape());
		EXPECT(shown[i]->get_data_type() == XINT8);
		EXPECT(shown[i]->get_attr<int>("fix_point") ==
		       sorted[i]->get_attr<int>("fix_point"));
		EXPECT(shown[i]->get_attr<int>("location") == 1);
		for (const std::string &key : sorted[i]->get_attrs()->get_keys())
			EXPECT(shown[i]->has_attr(key));
	}
}

static void check_row(const model_case &row)
{
	const Case c(row);
	const HostBuffers in(c.runner->get_input_tensors()), out(c.runner->get_output_tensors());

	check_tensors(c.runner->get_input_tensors(), c.subgraph->get_input_tensors());
	check_tensors(c.runner->get_output_tensors(), c.subgraph->get_output_tensors());
	c.fill(in);
	const auto [id, status] = c.runner->execute_async(in, out);

	EXPECT(status == 0 && c.runner->wait(id, -1) == 0);
	EXPECT(c.right(out));
	EXPECT(c.right(c.runner->get_outputs()));
}

int main(int argc, char **argv)
{
	model_case *rows;
	const size_t count = cases_load(&rows);
	Tap tap;

	for (const model_case *row = rows; argc > 1 && row < rows + count; row++) {
		const std::string name = row->name + ("/" + std::to_string(row->subgraph));

		if (row->fingerprint == strtoull(argv[1], nullptr, 16) &&
		    !name.rfind(argc > 2 ? argv[2] : "", 0))
			tap.test(name, [row] { check_row(*row); });
	}
	cases_free(rows, count);
	return tap.finish();
}

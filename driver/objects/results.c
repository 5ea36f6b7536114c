// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client maps its table of results. The interrupt handler writes the table, so a result needs
 * neither a system call nor the thread that submitted the job.
 */
#include <linux/mm.h>

#include "driver/base/compat.h"
#include "driver/objects/results.h"

#define ACCELQ_RESULTS_PER_PAGE (PAGE_SIZE / sizeof(struct accelq_result))

/* Returns the zeroed entry of a new binding, which lasts as long as the client, or NULL. */
struct accelq_result *accelq_results_claim(struct xarray *pages, u32 handle)
{
	unsigned long index = handle / ACCELQ_RESULTS_PER_PAGE;
	struct accelq_result *result;
	struct page *page;

	if (!xa_load(pages, index)) {
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
		if (page && xa_insert(pages, index, page, GFP_KERNEL))
			put_page(page);
	}

	/* The page is either ours, or that of a thread which was quicker. */
	page = xa_load(pages, index);
	if (!page)
		return NULL;

	result = page_address(page);
	result += handle % ACCELQ_RESULTS_PER_PAGE;
	memset(result, 0, sizeof(*result));
	return result;
}

static vm_fault_t accelq_results_fault(struct vm_fault *vmf)
{
	struct xarray *pages = vmf->vma->vm_private_data;

	vmf->page = xa_load(pages, vmf->pgoff);
	if (!vmf->page)
		return VM_FAULT_SIGBUS;

	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct accelq_results_vm_ops = {
	.fault = accelq_results_fault,
};

int accelq_results_mmap(struct xarray *pages, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;

	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	/* The mapping holds the file, and the file holds the pages. */
	vma->vm_private_data = pages;
	vma->vm_ops = &accelq_results_vm_ops;
	return 0;
}

void accelq_results_fini(struct xarray *pages)
{
	unsigned long index;
	struct page *page;

	xa_for_each(pages, index, page)
		put_page(page);
	xa_destroy(pages);
}

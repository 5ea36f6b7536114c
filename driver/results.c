// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table of results that a client maps. The interrupt handler writes it, so a
 * result needs neither a system call nor the thread that submitted the job.
 */
#include <linux/mm.h>

#include "results.h"

#define ACCELQ_RESULTS_PER_PAGE (PAGE_SIZE / sizeof(struct accelq_result))

/* Returns the zeroed entry of a new binding, which lasts as long as the client, or NULL. */
struct accelq_result *accelq_results_claim(struct accelq_client *client, u32 handle)
{
	unsigned long index = handle / ACCELQ_RESULTS_PER_PAGE;
	struct accelq_result *result;
	struct page *page;

	if (!xa_load(&client->result_pages, index)) {
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
		if (page && xa_insert(&client->result_pages, index, page, GFP_KERNEL))
			put_page(page);
	}

	/* Ours, or that of a thread which was quicker. */
	page = xa_load(&client->result_pages, index);
	if (!page)
		return NULL;

	result = page_address(page);
	result += handle % ACCELQ_RESULTS_PER_PAGE;
	memset(result, 0, sizeof(*result));
	return result;
}

static vm_fault_t accelq_results_fault(struct vm_fault *vmf)
{
	struct accelq_client *client = vmf->vma->vm_file->private_data;

	vmf->page = xa_load(&client->result_pages, vmf->pgoff);
	if (!vmf->page)
		return VM_FAULT_SIGBUS;

	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct accelq_results_vm_ops = {
	.fault = accelq_results_fault,
};

int accelq_results_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;

	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &accelq_results_vm_ops;
	return 0;
}

void accelq_results_fini(struct accelq_client *client)
{
	unsigned long index;
	struct page *page;

	xa_for_each(&client->result_pages, index, page)
		put_page(page);
	xa_destroy(&client->result_pages);
}
